-- Deletes entries and leases, and publishes the commands, atomically.
-- Keys: entries. Arguments of each: the message line, or ''; the time from which a put value is spared, or ''.
-- Reply of each: the time. See with_orphans.
local replies, lines, now = {}, {}, get_millis()
for i, key in ipairs(KEYS) do
  local line, spare, entry = arg(i, 1, 2), arg(i, 2, 2), read_header(key)
  if spare ~= '' and entry and has_flag(entry, 8) and get_time(entry, 20) >= tonumber(spare) then
    replies[i] = now
  else
    -- Even if the key is empty: a server that has become a replica must refuse.
    redis.call('UNLINK', key)
    replies[i] = with_orphans(now, entry)
  end
  if line ~= '' then lines[#lines + 1] = line end
end
publish(lines, now)
return replies
