-- Queues dead letters again, except where a newer write of the key is waiting.
-- Keys: the stream, the pending hash, the dead letters. Arguments: key ids. Reply: how many were dead letters.
local count = 0
for i = 3, #ARGV do
  local id = ARGV[i]
  local letter = redis.call('HGET', KEYS[3], id)
  if letter then
    local entry = string.sub(letter, string.find(letter, '\n', 1, true) + 1)
    if redis.call('HSETNX', KEYS[2], id, entry) == 1 then redis.call('XADD', KEYS[1], '*', 'id', id) end
    count = count + redis.call('HDEL', KEYS[3], id)
  end
end
return count
