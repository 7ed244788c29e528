-- Publishes one line. Key: any, to pick a server. Argument: the line. Reply: the time.
local now = get_millis()
publish({ARGV[3]}, now)
return now
