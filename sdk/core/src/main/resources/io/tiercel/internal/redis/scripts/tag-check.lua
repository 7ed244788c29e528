-- Checks whether loads may be stored.
-- Keys: the log of tag-log, once for each load. Arguments of each: the position at its lease; its tags, as there.
-- Reply of each: 1 if the log reaches back to that position and holds none of the tags after it, else 0.
local log, replies = KEYS[1], {}
local trimmed_to = tonumber(redis.call('ZSCORE', log, ''))
for i = 1, #KEYS do
  local leased_at = tonumber(arg(i, 1, 2))
  local valid = trimmed_to and trimmed_to <= leased_at
  for tag in string.gmatch(arg(i, 2, 2), '[^ ]+') do
    valid = valid and (tonumber(redis.call('ZSCORE', log, tag)) or 0) <= leased_at
  end
  replies[i] = valid and 1 or 0
end
return replies
