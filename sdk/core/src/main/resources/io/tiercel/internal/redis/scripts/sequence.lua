-- Issues fencing tokens, which only grow. They start from the time, so they also grow across a loss of the key.
-- Keys: the sequence, once for each number requested. Reply of each: the number.
local replies, last = {}, math.max(tonumber(redis.call('GET', KEYS[1])) or 0, get_micros())
for i = 1, #KEYS do replies[i] = last + i end
write_even_if_full(KEYS[1], 86400000)
redis.call('SET', KEYS[1], to_digits(last + #KEYS), 'PX', 86400000)
return replies
