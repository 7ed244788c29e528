-- Drops queued writes that are older than one in the database. The next take removes their stream items.
-- Keys: the pending hash, once for each. Arguments of each: the id; the sequence number that is in the database.
-- Reply of each: 1 if it was dropped, else 0.
local replies = {}
for i, pending in ipairs(KEYS) do
  local id, written = arg(i, 1, 2), tonumber(arg(i, 2, 2))
  local entry = redis.call('HGET', pending, id)
  replies[i] = entry and get_sequence(entry) < written and redis.call('HDEL', pending, id) or 0
end
return replies
