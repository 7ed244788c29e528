-- Raises a node's checkpoint. A request that timed out may arrive after a later one, and must not lower it.
-- Key: the checkpoint. Arguments: the position; the TTL. Reply: 1.
local position = math.max(tonumber(ARGV[3]), tonumber(redis.call('GET', KEYS[1])) or 0)
write_even_if_full(KEYS[1], ARGV[4])
redis.call('SET', KEYS[1], to_digits(position), 'PX', ARGV[4])
return 1
