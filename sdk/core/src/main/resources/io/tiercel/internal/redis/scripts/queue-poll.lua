-- Reports a queue's state to a node, records that its reader is alive, and renews its batch's lock.
-- Keys: those of queue-take. Arguments: the drainer; its server; its reader; the highest sequence number that it has
-- seen; the lock's duration.
-- Reply: the end of the quarantine, or 0; the milliseconds that the oldest write has waited; the live readers.
local stream, _, _, state, _, watched, lock = unpack(KEYS)
local drainer, server, reader, seen, lock_millis = unpack(ARGV, 3)
local now, reader_timeout, day = get_micros(), 10000000, 86400000000
allow_writes(state)
redis.call('HSET', state, 'reader:' .. reader, to_digits(now))
if get_state(state, 'sequence') < tonumber(seen) then redis.call('HSET', state, 'sequence', seen) end
if string.match(redis.call('GET', lock) or '', '%S+') == drainer then
  redis.call('SET', lock, drainer .. ' ' .. to_digits(now / 1000 + lock_millis))
end
local oldest = redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1]
local replies = {get_quarantine(state, server), oldest and now / 1000 - string.match(oldest[1], '%d+') or 0}
local fields = redis.call('HGETALL', state)
for at = 1, #fields, 2 do
  local field, age = fields[at], now - (tonumber(fields[at + 1]) or 0)
  if age < reader_timeout and string.find(field, '^reader:') then
    replies[#replies + 1] = string.sub(field, 8)
  elseif age > day and (field == 'watchedAt' or string.find(field, ':')) then
    redis.call('HDEL', state, field)
    if field == 'watchedAt' then redis.call('UNLINK', watched) end
  end
end
return replies
