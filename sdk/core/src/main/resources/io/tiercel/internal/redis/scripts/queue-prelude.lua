-- Precedes the scripts of a write-behind queue. None of its keys has a TTL, so no volatile-* policy evicts them.
-- The state is a hash: 'sequence', the last one issued; 'server', the process that the queue was last seen on;
-- 'quarantine' and 'watchedAt', times; and for each node and each reader a field with a colon, which holds a time.
-- Times in it are microseconds.

-- A write's sequence number is its time in milliseconds, and the rest in the field that a lease would use.
local function get_sequence(entry)
  return is_entry(entry) and get_time(entry, 20) * 1000 + get_time(entry, 13) or 0
end

local function get_state(state, field) return tonumber(redis.call('HGET', state, field)) or 0 end

-- As write_even_if_full, without setting a TTL.
local function allow_writes(state) redis.call('HDEL', state, '') end

local function start_quarantine(state) redis.call('HSET', state, 'quarantine', to_digits(get_micros() + 2000000)) end

-- Another process may hold older writes than the database does. Nodes get two seconds to drop those they know of.
-- Returns the end of that time, or 0 after it.
local function get_quarantine(state, server)
  local previous = redis.call('HGET', state, 'server')
  if previous ~= server then
    redis.call('HSET', state, 'server', server)
    if previous then start_quarantine(state) end
  end
  local quarantine = get_state(state, 'quarantine')
  return quarantine > get_micros() and quarantine or 0
end

local function enqueue(stream, pending, id, entry)
  local added = redis.call('HSET', pending, id, entry)
  if added == 1 then redis.call('XADD', stream, '*', 'id', id) end
  return added
end

