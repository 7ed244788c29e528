-- Records that a version of a cache may have entries for some time, so that invalidations reach it.
-- Key: the cache's version list, 'version=until,...'. Arguments: the version; milliseconds.
-- Reply: the new list, behind a '+' if the version was not in it.
local now, version = get_millis(), ARGV[3]
local own_until = now + ARGV[4]
local list, last, added, old = {}, own_until, '+', redis.pcall('GET', KEYS[1])
for other, time in string.gmatch(type(old) == 'string' and old or '', '(%d+)=(%d+)') do
  time = tonumber(time)
  last = math.max(last, time)
  if other == version then
    own_until, added = math.max(own_until, time), ''
  elseif time > now then
    list[#list + 1] = other .. '=' .. to_digits(time)
  end
end
list[#list + 1] = version .. '=' .. to_digits(own_until)
list = table.concat(list, ',')
write_even_if_full(KEYS[1], to_digits(last - now))
redis.call('SET', KEYS[1], list, 'PX', to_digits(last - now))
return added .. list
