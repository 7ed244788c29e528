-- Precedes the ranking scripts. Redis frees an expired key on its main thread, so a large set must not reach its TTL.
-- Its expiry is deferred: its TTL is DEFERRAL more than the ranking's, and a script unlinks it when only that is left.
local DEFERRAL = 2 ^ 46 -- 2,230 years
local MIN_DEFERRED_TTL = DEFERRAL - 2 ^ 42 -- Far above any TTL that is not deferred.
local MAX_SMALL_MEMBER_COUNT = '10000'

-- Unlinks a deferred set that is due. Returns the milliseconds until it is due, or false if it is gone or not deferred.
local function expire_if_due(key)
  local ttl = redis.call('PTTL', key)
  if ttl > DEFERRAL then return ttl - DEFERRAL end
  if ttl >= MIN_DEFERRED_TTL then redis.call('UNLINK', key) end
  return false
end

-- ZCARD would need a permission that existing ACL users lack.
local function is_large(key)
  return redis.pcall('ZREVRANGE', key, MAX_SMALL_MEMBER_COUNT, MAX_SMALL_MEMBER_COUNT)[1] ~= nil
end
