-- Runs a command on a member of each ranking. Keys: rankings.
-- Arguments of each: ZINCRBY, ZSCORE, ZREVRANK or ZREM; the member; for ZINCRBY the amount and the ranking's TTL.
-- Reply of each: the command's reply, and 1 if the set is large and its expiry is not deferred, else 0; or an error.
local replies = {}
for i, key in ipairs(KEYS) do
  local command, member, deferred = arg(i, 1, 4), arg(i, 2, 4), expire_if_due(key)
  local reply
  if command == 'ZINCRBY' then
    reply = redis.pcall(command, key, arg(i, 3, 4), member)
    if type(reply) == 'string' then
      redis.call('PEXPIRE', key, deferred and to_digits(arg(i, 4, 4) + DEFERRAL) or arg(i, 4, 4))
    end
  else
    reply = redis.pcall(command, key, member)
  end
  replies[i] = type(reply) == 'table' and reply or {reply, not deferred and is_large(key) and 1 or 0}
end
return replies
