-- Updates a shared Bloom filter's pointer, 'current next', where '-' stands for no filter.
-- Key: the pointer. Arguments: 'begin', 'commit' or 'drop'; a filter's id; the pointer's TTL.
-- Reply: the id of the filter that a commit replaced, or '-'; false if the commit came too late.
local action, id = ARGV[3], ARGV[4]
local current, next_id = string.match(redis.call('GET', KEYS[1]) or '', '(%S+) (%S+)')
current, next_id = current or '-', next_id or '-'
if action == 'commit' then
  if next_id ~= id then return false end
  redis.call('SET', KEYS[1], id .. ' -', 'PX', ARGV[5])
  return current
end
if action == 'begin' then next_id = id end
if action == 'drop' and current == id then current = '-' end
if action == 'drop' and next_id == id then next_id = '-' end
local ttl = redis.call('PTTL', KEYS[1])
if current == '-' or ttl <= 0 then ttl = ARGV[5] end
write_even_if_full(KEYS[1], ttl)
redis.call('SET', KEYS[1], current .. ' ' .. next_id, 'PX', ttl)
return '-'
