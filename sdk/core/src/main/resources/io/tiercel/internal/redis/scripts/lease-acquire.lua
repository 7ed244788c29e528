-- Acquires the lease of each key, unless the key has changed since the caller read it.
-- Keys: entries. Arguments of each: the lease; its TTL; the token that may be replaced ('*' for any, '' for none; a
-- ninth byte if it must still be leased); 'keep' to leave a value readable, 'watch' to be told of its end, or ''.
-- Reply of each: 1 if acquired; 2 if acquired over a foreign value; else the entry.
local replies = {}
for i, key in ipairs(KEYS) do
  local lease, ttl, expected, mode = arg(i, 1, 4), arg(i, 2, 4), arg(i, 3, 4), arg(i, 4, 4)
  local entry = redis.pcall('GET', key)
  replies[i] = 1
  if not is_entry(entry) then
    redis.call('SET', key, lease, 'PX', ttl)
    if entry then replies[i] = 2 end
  elseif expected ~= '*' and (string.sub(expected, 1, 8) ~= string.sub(entry, 5, 12)
      or (#expected == 9 and not is_leased(entry))) then
    if mode == 'watch' then redis.call('SETRANGE', key, 18, '\1') end
    replies[i] = entry
  elseif mode == 'keep' then
    redis.call('SETRANGE', key, 4, string.sub(lease, 5, 18))
    if redis.call('PTTL', key) < tonumber(ttl) then redis.call('PEXPIRE', key, ttl) end
  else
    redis.call('SET', key, lease, 'PX', ttl)
  end
end
return replies
