#!lua flags=allow-oom
-- Lease the best ready unit: from the run whose turn it is, and of those from the least served.
-- `request.run` asks for one run alone.

local function best_run()
  local best, best_order
  for _, run in ipairs(request.run and { request.run } or call('ZRANGE', TURNS, 0, -1)) do
    if has_work_for_caller(run) and is_listed(run) then
      local order = turn_order_of(run)
      if not best or order < best_order then best, best_order = run, order end
      if order == 0 then break end
    end
  end
  return best
end

local earlier = claim_of(request.token) -- its reply was lost, and this is the retry
if earlier then hand_back(request.token, earlier, 0) end

local run = best_run()
if not run then return false end
migrate(run)
local unit = call('ZRANGE', run_key(run, 'ready'), 0, 0)[1]
call('ZREM', run_key(run, 'ready'), unit)
call('ZADD', LEASES, now + request.lease, request.token)
call('HSET', CLAIMS, request.token, cjson.encode({
  run = run, unit = unit, worker = request.worker, since = now, charged_at = now, seconds = 0, charged = 0,
}))
call('HINCRBY', run_key(run), 'held', 1)
count_process(run, unit, 1)
call('HSETNX', run_key(run), 'started_at', now)

local kind, position = kind_and_position(unit)
local settings = call('HGET', run_key(run), 'settings')
local job, ending, findings, solution_count, charged = '', false, {}, 0, nil
if kind == 'branch' then
  job, ending = call('HGET', puzzle_key(run, position), 'job'), ending_of(run, position)
  findings = call('SMEMBERS', puzzle_key(run, position, 'known'))
elseif kind == 'conclusion' then
  job, ending = unpack(call('HMGET', puzzle_key(run, position), 'job', 'ending'))
  findings = call('LRANGE', puzzle_key(run, position, 'outcomes'), 0, -1)
  solution_count = call('SCARD', puzzle_key(run, position, 'solutions'))
  charged = tonumber(call('ZSCORE', run_key(run, 'hard'), position))
end
local strikes, set_aside_after = unpack(call('HMGET', run_key(run, 'strikes'), unit, unit .. SET_ASIDE))
local header = cjson.encode({
  run = run, unit = unit, settings = settings, stop = stop_of(run), ending = ending,
  solution_count = solution_count, strikes = strikes, set_aside_after = tonumber(set_aside_after) or 0,
  pace = chunk_pace(), charged = charged,
})
return { header, call('HGET', run_key(run, 'units'), unit), job, findings }
