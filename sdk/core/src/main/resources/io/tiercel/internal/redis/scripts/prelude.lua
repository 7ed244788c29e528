-- Precedes every script. ARGV[1] is this server's bus channel and ARGV[2] the sender's id; a script's own
-- arguments follow. The positions in an entry are those of EntryHeader.java, counted from 1.

-- The n-th argument of the i-th key, in a script whose keys take `arity` arguments each.
local function arg(i, n, arity) return ARGV[2 + (i - 1) * arity + n] end

local function get_micros()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end
local function get_millis() return math.floor(get_micros() / 1000) end
local function to_digits(number) return string.format('%.0f', number) end

local function is_entry(value) return type(value) == 'string' and #value >= 45 and string.sub(value, 1, 2) == '\199\1' end
local function is_leased(entry) return string.sub(entry, 13, 18) ~= '\0\0\0\0\0\0' end
local function has_flag(entry, flag) return bit.band(string.byte(entry, 4), flag) ~= 0 end

local function get_time(entry, position)
  local high, low = struct.unpack('>I2I4', entry, position)
  return high * 2 ^ 32 + low
end
local function pack_time(millis) return struct.pack('>I2I4', math.floor(millis / 2 ^ 32), millis % 2 ^ 32) end

-- The header and chunk reference of the key's entry; false if the key is empty or foreign.
local function read_header(key)
  local value = redis.pcall('GETRANGE', key, 0, 56)
  return is_entry(value) and value
end

-- A reply that also returns a removed entry whose chunks the caller must delete.
local function with_orphans(reply, removed)
  if removed and has_flag(removed, 2) then return {reply, removed} end
  return reply
end

-- A full server lets a script write only after its first write, and this one is always allowed. A DEL would be too,
-- but a Cluster node that is migrating the slot accepts no further write to a key that is gone.
local function write_even_if_full(key, ttl) redis.call('PEXPIRE', key, ttl) end

local function publish(lines, time)
  if #lines > 0 then
    redis.call('PUBLISH', ARGV[1], '1 ' .. ARGV[2] .. ' ' .. to_digits(time or 0) .. '\n' .. table.concat(lines, '\n'))
  end
end
