-- Ends a lease, if its token is still in the key: an invalidation in between has removed it.
-- Keys: entries. Arguments of each: the token ('' to store regardless); the new entry, or 'release' to give up the
-- lease, or 'drop' to delete what is there; the TTL; 'name id' for messages; '1' to make other nodes drop their copy.
-- Reply of each: 0 if refused; the time of writing for a put; else 1. See with_orphans.
local replies, lines = {}, {}
for i, key in ipairs(KEYS) do
  local token, entry, old = arg(i, 1, 5), arg(i, 2, 5), read_header(key)
  local reply = 0
  if token == '' or (old and string.sub(old, 5, 12) == token) then
    reply = 1
    if entry == 'release' and string.byte(old, 3) ~= 0 then
      redis.call('SETRANGE', key, 12, '\0\0\0\0\0\0\0')
    else
      if #entry < 45 then
        redis.call('DEL', key)
      else
        redis.call('SET', key, entry, 'PX', arg(i, 3, 5))
        -- Puts are ordered against invalidations by this time, so it must be the server's own.
        if has_flag(entry, 8) then
          reply = get_millis()
          redis.call('SETRANGE', key, 19, pack_time(reply))
        end
      end
      reply = with_orphans(reply, old)
    end
    if old and string.byte(old, 19) == 1 then lines[#lines + 1] = 'w ' .. arg(i, 4, 5) end
    if arg(i, 5, 5) == '1' then lines[#lines + 1] = 'r ' .. arg(i, 4, 5) end
  elseif arg(i, 5, 5) == '1' and old and (not has_flag(old, 8) or is_leased(old)) then
    -- The lease that replaced this reload's may have left an older value readable. Only that lease stays.
    redis.call('SETRANGE', key, 2, '\0')
    lines[#lines + 1] = 'r ' .. arg(i, 4, 5)
  end
  replies[i] = reply
end
publish(lines)
return replies
