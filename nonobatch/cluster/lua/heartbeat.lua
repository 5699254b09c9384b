#!lua flags=allow-oom
-- Keep a worker and its leases alive. One caller at a time is also the reaper, which takes back the
-- work of silent workers and replaces lost tickets. A worker with no slots is signing off.

local expires = now + request.lease
for _, token in ipairs(request.tokens) do call('ZADD', LEASES, 'XX', expires, token) end

local known = call('HGET', WORKERS, request.id)
if request.slots == 0 then
  call('HDEL', WORKERS, request.id)
else
  call('HSET', WORKERS, request.id, cjson.encode({
    name = request.name, version = request.version, format = caller_format,
    slots = request.slots, busy = #request.tokens, expires = expires, lacks = request.lacks,
  }))
end

local function count_slots()
  local total, last_expiry = 0, now
  for id, text in pairs(read_hash(WORKERS)) do
    local worker = cjson.decode(text)
    if worker.expires < now then
      call('HDEL', WORKERS, id)
    else
      total, last_expiry = total + worker.slots, math.max(last_expiry, worker.expires)
    end
  end
  if total == 0 then return call('DEL', SLOTS, TICKETS, REAPER) end
  call('SET', SLOTS, total, 'EXAT', math.ceil(last_expiry + request.lease))
  call('EXPIREAT', WORKERS, math.ceil(last_expiry + request.lease))
end

local reaped, refused = {}, {}
local reaping = request.may_reap and call('SET', REAPER, request.id, 'NX', 'PX', math.ceil(request.lease * 50))
if reaping then
  for _, token in ipairs(call('ZRANGE', LEASES, '-inf', now, 'BYSCORE', 'LIMIT', 0, 1000)) do
    local claim = claim_of(token) -- gone if its run was migrated earlier in this loop
    if claim and is_readable(claim.run) and not migrate(claim.run) then
      hand_back(token, claim, request.strikes, request.cause)
      call('HINCRBY', run_key(claim.run), 'expired_leases', 1)
      table.insert(reaped, claim.unit .. ' of run ' .. claim.run .. ' from ' .. claim.worker)
    end
  end
end
local gained = request.slots - (known and cjson.decode(known).slots or 0)
if reaping or not known or gained ~= 0 then
  -- A recount at each arrival would be quadratic.
  if not reaping and request.slots > 0 and slots() >= LARGE_CLUSTER then
    call('INCRBY', SLOTS, gained)
  else
    count_slots()
  end
  wake_workers(0)
end

for _, run in ipairs(call('ZRANGE', TURNS, 0, -1)) do
  if not is_readable(run) then
    table.insert(refused, { run, 'version', call('HGET', run_key(run), 'version') })
  elseif lacked_engine(run) then
    table.insert(refused, { run, 'engine', lacked_engine(run) })
  end
end
return { reaped, refused }
