-- Records writes in progress, each with the time at which its process counts as dead.
-- Keys: the mark set, once for each mark. Arguments of each: the mark; milliseconds, or '' to remove it.
-- Reply of each: 1.
local replies, now, ttl = {}, nil, '34560000000'
for i, key in ipairs(KEYS) do
  local mark, lifetime = arg(i, 1, 2), arg(i, 2, 2)
  if lifetime == '' then
    redis.call('ZREM', key, mark)
  else
    if not now then write_even_if_full(key, ttl) end
    now = now or get_millis()
    redis.call('ZADD', key, to_digits(now + lifetime), mark)
  end
  replies[i] = 1
end
if now then redis.call('PEXPIRE', KEYS[1], ttl) end
return replies
