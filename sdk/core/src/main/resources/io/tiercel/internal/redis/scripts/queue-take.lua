-- Reads the oldest writes, and leaves them queued. A drainer that finds another's batch abandoned watches its keys: the
-- other may only be paused, and may yet write an old value over a newer one.
-- Keys: the stream, the pending hash, the dead letters, the state, the batch (its drainer and last stream id, then a
-- line for each id), the watched keys, the batch's lock (its drainer and its end).
-- Arguments: the drainer; its server; the first stream id; the most writes; about the most bytes; the lock's duration.
-- Reply: stream id, key id and entry of each write; none during a quarantine or another's live batch.
local stream, pending, _, state, batch, watched, lock = unpack(KEYS)
local drainer, server, first, count, max_bytes, lock_millis = unpack(ARGV, 3)
local replies, ids, bytes, now = {}, {drainer}, 0, get_millis()
local holder, held_until = string.match(redis.call('GET', lock) or '', '(%S+) (%d+)')
allow_writes(state)
if get_quarantine(state, server) > 0 or (holder and holder ~= drainer and tonumber(held_until) > now) then
  return replies
end
local other = redis.call('GET', batch)
if other and string.sub(other, 1, #drainer + 1) ~= drainer .. ' ' then
  for id in string.gmatch(other, '\n([^\n]*)') do redis.call('HSETNX', watched, id, '') end
  redis.call('HSET', state, 'watchedAt', to_digits(now * 1000))
end
for _, item in ipairs(redis.call('XRANGE', stream, first, '+', 'COUNT', count)) do
  local id = item[2][2]
  local entry = redis.call('HGET', pending, id)
  if entry then
    replies[#replies + 1], ids[#ids + 1] = {item[1], id, entry}, id
    ids[1], bytes = drainer .. ' ' .. item[1], bytes + #entry
    if bytes > tonumber(max_bytes) then break end
  else
    redis.call('XDEL', stream, item[1])
  end
end
if #replies > 0 then
  redis.call('SET', batch, table.concat(ids, '\n'))
  redis.call('SET', lock, drainer .. ' ' .. to_digits(now + lock_millis))
else
  redis.call('DEL', batch, lock)
end
return replies
