-- Records that a lease's holder is alive.
-- Keys: entries. Arguments of each: the token; the new renewal time. Reply of each: 1.
local replies = {}
for i, key in ipairs(KEYS) do
  local entry = read_header(key)
  if entry and string.sub(entry, 5, 12) == arg(i, 1, 2) and is_leased(entry) then
    redis.call('SETRANGE', key, 12, arg(i, 2, 2))
  end
  replies[i] = 1
end
return replies
