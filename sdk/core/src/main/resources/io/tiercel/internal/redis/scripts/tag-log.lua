-- Logs invalidated tags for loads in flight to find. Positions only grow; they start from the time, so they also grow
-- across a loss of the key. The empty member holds the position up to which the log is trimmed.
-- Keys: the log, once for each caller. Argument of each: tags' hashes with spaces between, or '' to log none.
-- Reply of each: the last position.
local log, max_size, oldest, ttl = KEYS[1], 65536, get_micros() - 600000000, 86400000
local function get_by_rank(rank) return redis.call('ZREVRANGE', log, rank, rank, 'WITHSCORES') end
local function trim_up_to(item)
  if item[1] and item[1] ~= '' then
    redis.call('ZREMRANGEBYSCORE', log, '-inf', item[2])
    redis.call('ZADD', log, item[2], '')
  end
end
write_even_if_full(log, ttl)
local replies, last = {}, tonumber(get_by_rank(0)[2])
if not last then
  last = get_micros()
  redis.call('ZADD', log, to_digits(last), '')
  redis.call('PEXPIRE', log, ttl)
end
for i = 1, #KEYS do
  if arg(i, 1, 1) ~= '' then
    last = math.max(last + 1, get_micros())
    for tag in string.gmatch(arg(i, 1, 1), '[^ ]+') do redis.call('ZADD', log, to_digits(last), tag) end
  end
  replies[i] = last
end
trim_up_to(get_by_rank(max_size))
trim_up_to(redis.call('ZREVRANGEBYSCORE', log, to_digits(oldest), '-inf', 'WITHSCORES', 'LIMIT', 0, 1))
return replies
