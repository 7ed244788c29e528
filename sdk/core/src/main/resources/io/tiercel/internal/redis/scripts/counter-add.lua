-- Adds to each count that is at most a maximum. Counts stay decimal text, as a Lua number is exact only up to 2^53.
-- Keys: counters. Arguments of each: the amount; the maximum previous count, negative to only read; the window.
-- Reply of each: the previous count and the milliseconds left in the window, or an error for that key alone.
local function is_at_most(count, maximum)
  return string.sub(maximum, 1, 1) ~= '-' and (#count < #maximum or (#count == #maximum and count <= maximum))
end
local function is_error(reply) return type(reply) == 'table' and reply.err end

local function add(key, amount, maximum, window)
  local count = redis.pcall('GET', key)
  if is_error(count) then return count end
  if not count then
    if not is_at_most('0', maximum) then return {'0', 0} end
    local reply = redis.pcall('SET', key, amount, 'PX', window)
    return is_error(reply) and reply or {'0', tonumber(window)}
  end
  if not string.find(count, '^[1-9]%d*$') or not is_at_most(count, '9223372036854775807') then
    return {err = 'ERR the key of a counter holds a value that is not a count; reset the subject'}
  end
  if is_at_most(count, maximum) then
    local reply = redis.pcall('INCRBY', key, amount)
    if is_error(reply) then return reply end
  end
  local ttl = redis.call('PTTL', key)
  if ttl < 0 then
    -- Another program has removed the TTL. Without one, the subject would stay at its limit.
    redis.call('PEXPIRE', key, window)
    ttl = tonumber(window)
  end
  return {count, ttl}
end

local replies = {}
for i, key in ipairs(KEYS) do replies[i] = add(key, arg(i, 1, 3), arg(i, 2, 3), arg(i, 3, 3)) end
return replies
