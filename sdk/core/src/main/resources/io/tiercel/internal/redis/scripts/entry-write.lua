-- Writes or deletes values that exist only in Redis, if they are as expected, and publishes that.
-- Keys: entries. Arguments of each: the expected stamp, '' for no value, or '*' for anything; the new entry, or '' to
-- delete; 'keep' for the old expiry, or else the most milliseconds from the value's creation, 0 for no limit; 'name id';
-- the time after which the caller may have given up, and the write must no longer happen.
-- Reply of each: the time, negated if it replaced no value (see with_orphans); 0 if too late; else the unexpected entry.
local replies, lines, now = {}, {}, get_millis()
local packed_now, spared = pack_time(now), ' ' .. to_digits(now)
for i, key in ipairs(KEYS) do
  local at = 5 * i - 2
  local expected, entry, limit, subject = ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]
  local header = read_header(key)
  local old = header and string.byte(header, 3) ~= 0 and header
  if now > tonumber(ARGV[at + 4]) then
    replies[i] = 0
  elseif expected ~= '*'
      and expected ~= (old and string.sub(old, 5, 12) .. string.sub(old, 20, 25) .. string.sub(old, 42, 45) or '') then
    replies[i] = old and redis.call('GET', key)
  else
    if entry == '' then
      redis.call('UNLINK', key)
      lines[#lines + 1] = 'k ' .. subject
    else
      local created, expiry, keep_until = packed_now, string.sub(entry, 26, 37), get_time(entry, 32)
      if old and string.byte(old, 3) == 1 and get_time(old, 26) > now then
        if limit == 'keep' then expiry, keep_until = string.sub(old, 26, 37), get_time(old, 32) end
        if limit ~= '0' then created = has_flag(old, 32) and string.sub(old, 5, 10) or string.sub(old, 20, 25) end
      end
      local last = limit ~= 'keep' and limit ~= '0' and get_time(created, 1) + limit
      if last and last < keep_until then expiry, keep_until = pack_time(last) .. pack_time(last), last end
      entry = string.sub(entry, 1, 4) .. created .. string.sub(entry, 11, 19) .. packed_now .. expiry .. string.sub(entry, 38)
      redis.call('SET', key, entry, 'PX', to_digits(math.max(1, keep_until - now)))
      -- No replay could bring back an older value of a new key, so the journals leave that out.
      lines[#lines + 1] = old and 'k ' .. subject .. spared or 'r ' .. subject
    end
    replies[i] = with_orphans(old and now or -now, header)
  end
end
publish(lines, now)
return replies
