-- Invalidates tags by changing their versions, and publishes the commands.
-- Keys: tags. Arguments of each: its position in the log; the put version below which that changes too, or '' for any;
-- the least TTL; the message line. Reply of each: the time.
local replies, lines, now = {}, {}, get_millis()
for i, key in ipairs(KEYS) do
  local position, below = tonumber(arg(i, 1, 4)), tonumber(arg(i, 2, 4))
  local put, load = string.match(redis.call('GET', key) or '', '(%-?%d+) (%-?%d+)')
  local changed = to_digits(math.max(position, (tonumber(load) or 0) + 1))
  if not put or not below or (below > 0 and tonumber(put) < below) then put = changed end
  local ttl = math.max(redis.call('PTTL', key), tonumber(arg(i, 3, 4)))
  write_even_if_full(key, to_digits(ttl))
  redis.call('SET', key, put .. ' ' .. changed, 'PX', to_digits(ttl))
  lines[i] = arg(i, 4, 4)
  replies[i] = now
end
publish(lines, now)
return replies
