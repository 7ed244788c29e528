-- Queues writes again that Redis has lost, except where a newer write of the key is waiting.
-- Keys: those of queue-add. Arguments: the id and the entry of each. Reply: how many were queued.
local stream, pending, _, state = unpack(KEYS)
local count = 0
allow_writes(state)
for at = 3, #ARGV, 2 do
  if get_sequence(redis.call('HGET', pending, ARGV[at])) < get_sequence(ARGV[at + 1]) then
    enqueue(stream, pending, ARGV[at], ARGV[at + 1])
    count = count + 1
  end
end
if count > 0 then start_quarantine(state) end
return count
