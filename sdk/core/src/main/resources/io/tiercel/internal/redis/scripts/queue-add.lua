-- Queues writes. The hash holds each key's latest write, and the stream each of those keys once, oldest first.
-- Keys of each: the stream, the pending hash, the dead letters, the state.
-- Arguments of each: the id; the entry; the capacity; the time after which the caller may have given up; the highest
-- sequence number that it has seen; its reader; its server.
-- Reply of each: the sequence number; 0 if the queue is full; -1 if too late.
local replies, queues, now = {}, {}, get_micros()
for i = 1, #KEYS / 4 do
  local stream, pending, dead, state = unpack(KEYS, 4 * i - 3, 4 * i)
  local id, entry, capacity, deadline, seen, reader, server = unpack(ARGV, 7 * i - 4, 7 * i + 2)
  local queue = queues[state] or {size = redis.call('HLEN', pending) + redis.call('HLEN', dead), fields = {},
    sequence = math.max(get_state(state, 'sequence'), now)}
  queues[state] = queue
  if now > deadline * 1000 then
    replies[i] = -1
  elseif queue.size >= tonumber(capacity) and redis.call('HEXISTS', pending, id) + redis.call('HEXISTS', dead, id) == 0 then
    replies[i] = 0
  else
    queue.sequence = math.max(queue.sequence, tonumber(seen)) + 1
    entry = string.sub(entry, 1, 12) .. pack_time(queue.sequence % 1000) .. '\0'
      .. pack_time(math.floor(queue.sequence / 1000)) .. string.sub(entry, 26)
    queue.size = queue.size + enqueue(stream, pending, id, entry)
    queue.fields['reader:' .. reader], queue.fields['node:' .. ARGV[2] .. ':' .. server] = true, true
    queue.server, replies[i] = server, queue.sequence
  end
end
for state, queue in pairs(queues) do
  if queue.server then
    local sequence = to_digits(queue.sequence)
    local values = {'sequence', sequence}
    for field in pairs(queue.fields) do values[#values + 1], values[#values + 2] = field, sequence end
    redis.call('HSET', state, unpack(values))
    redis.call('HSETNX', state, 'server', queue.server)
  end
end
return replies
