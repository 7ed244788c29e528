-- Records that a key's row was changed outside the queue, so that no earlier write of it is made again.
-- Keys: those of queue-take. Arguments: the cache's name; the id.
-- Reply: a sequence number above all earlier writes, or 0 if a later one is queued; 1 if a dead letter was dropped.
local _, pending, dead, state, _, watched = unpack(KEYS)
local name, id = ARGV[3], ARGV[4]
if redis.call('HEXISTS', pending, id) == 1 then return {0, 0} end
local sequence = math.max(get_state(state, 'sequence'), get_micros()) + 1
allow_writes(state)
redis.call('HSET', state, 'sequence', to_digits(sequence))
if redis.call('HEXISTS', watched, id) == 1 then redis.call('HSET', watched, id, '') end
publish({'q ' .. name .. ' ' .. to_digits(sequence) .. ':' .. id})
return {sequence, redis.call('HDEL', dead, id)}
