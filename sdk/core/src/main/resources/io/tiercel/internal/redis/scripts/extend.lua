-- Extends a sliding entry, if it is still the one that was read.
-- Keys: entries. Arguments of each: the token; the new fresh-until and keep-until times; the TTL.
-- Reply of each: 1 if extended, else 0.
local replies = {}
for i, key in ipairs(KEYS) do
  local entry = read_header(key)
  replies[i] = 0
  if entry and string.sub(entry, 5, 12) == arg(i, 1, 3) then
    redis.call('PEXPIRE', key, arg(i, 3, 3))
    redis.call('SETRANGE', key, 25, arg(i, 2, 3))
    replies[i] = 1
  end
end
return replies
