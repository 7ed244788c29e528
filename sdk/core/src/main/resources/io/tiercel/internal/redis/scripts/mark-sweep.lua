-- Takes expired marks, and hides them from other nodes for two seconds.
-- Key: the mark set. Argument: the most to take. Reply: the marks.
local now = get_millis()
local marks = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', to_digits(now), 'LIMIT', 0, ARGV[3])
for _, mark in ipairs(marks) do redis.pcall('ZADD', KEYS[1], 'XX', to_digits(now + 2000), mark) end
return marks
