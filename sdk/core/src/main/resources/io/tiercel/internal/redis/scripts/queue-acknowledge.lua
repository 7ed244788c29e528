-- Removes writes from the queue once they are in the database, or makes them dead letters, and ends the batch.
-- Keys: those of queue-take.
-- Arguments: the drainer; the cache's name; the last stream id if these are the oldest writes, else ''; then of each
-- write, the stream id, the key id, the entry's header, and '' or the reason for a dead letter.
-- Reply: how many earlier dead letters these writes have replaced.
local stream, pending, dead, state, batch, watched, lock = unpack(KEYS)
local drainer, name, last = ARGV[3] .. ' ', ARGV[4], ARGV[5]
local any_watched, any_dead = redis.call('EXISTS', watched) == 1, redis.call('EXISTS', dead) == 1
local lines, replaced = {}, 0
local function starts_with(key, text) return redis.call('GETRANGE', key, 0, #text - 1) == text end
allow_writes(state)
-- Trimming costs a fraction of deleting one by one. It is safe while this very batch is the last that was taken: then
-- no other drainer has come between, and no failover has brought older writes back.
local trimmed = starts_with(batch, drainer .. last .. '\n')
if trimmed then
  redis.call('XTRIM', stream, 'MINID', last)
  redis.call('XDEL', stream, last)
end
for at = 6, #ARGV, 4 do
  local position, id, header, reason = unpack(ARGV, at, at + 3)
  local entry, sequence = redis.call('HGET', pending, id), get_sequence(header)
  if not trimmed and redis.call('XDEL', stream, position) == 0 then
    -- Another drainer acknowledged it, so this write may have overwritten a newer one: have the latest written again.
    entry = entry or redis.call('HGET', watched, id)
    if entry and get_sequence(entry) > sequence then
      enqueue(stream, pending, id, string.sub(entry, 1, 4) .. struct.pack('>d', get_micros()) .. string.sub(entry, 13))
    end
  elseif entry and string.sub(entry, 5, 12) ~= string.sub(header, 5, 12) then
    redis.call('XADD', stream, '*', 'id', id)
  elseif entry then
    redis.call('HDEL', pending, id)
    if any_dead then replaced = replaced + redis.call('HDEL', dead, id) end
    if reason ~= '' then
      redis.call('HSET', dead, id, reason .. '\n' .. entry)
    elseif any_watched and redis.call('HEXISTS', watched, id) == 1 then
      redis.call('HSET', watched, id, entry)
    end
  end
  if reason == '' then lines[#lines + 1] = 'q ' .. name .. ' ' .. to_digits(sequence) .. ':' .. id end
end
if starts_with(batch, drainer) then redis.call('DEL', batch) end
if starts_with(lock, drainer) then redis.call('DEL', lock) end
publish(lines)
return replaced
