-- Unlinks each deferred set that is due, and may defer the expiry of each large one.
-- Keys: rankings. Argument of each: 1 to defer, else 0.
-- Reply of each: the milliseconds until a large or deferred set is due; 0 for any other key.
local replies = {}
for i, key in ipairs(KEYS) do
  local ttl = expire_if_due(key)
  if not ttl and is_large(key) then
    ttl = redis.call('PTTL', key)
    if ttl >= 0 and arg(i, 1, 1) == '1' then redis.call('PEXPIRE', key, to_digits(ttl + DEFERRAL)) end
  end
  replies[i] = math.max(ttl or 0, 0)
end
return replies
