-- Stores an entry unchanged under a new key, if that key still holds the mover's lease.
-- Key: the new one. Arguments: the lease; the entry, or '' to give the lease up. Reply: 1 if it held the lease, else 0.
if redis.pcall('GETRANGE', KEYS[1], 0, 11) ~= string.sub(ARGV[3], 1, 12) then return 0 end
local ttl = ARGV[4] ~= '' and get_time(ARGV[4], 32) - get_millis() or 0
if ttl > 0 then redis.call('SET', KEYS[1], ARGV[4], 'PX', to_digits(ttl)) else redis.call('UNLINK', KEYS[1]) end
return 1
