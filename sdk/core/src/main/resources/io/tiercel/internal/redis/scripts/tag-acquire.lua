-- Reads each tag's versions for an entry that is about to carry it, and makes the tag outlive that entry.
-- Keys: tags, 'put-version load-version'. Arguments of each: a negative random first version; the TTL.
-- Reply of each: the versions.
local replies = {}
for i, key in ipairs(KEYS) do
  local first, ttl = arg(i, 1, 2), arg(i, 2, 2)
  replies[i] = redis.call('GET', key)
  if not replies[i] then
    replies[i] = first .. ' ' .. first
    redis.call('SET', key, replies[i], 'PX', ttl)
  elseif redis.call('PTTL', key) < tonumber(ttl) then
    redis.call('PEXPIRE', key, ttl)
  end
end
return replies
