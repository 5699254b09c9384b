#!lua flags=allow-oom
-- Lease the best ready unit: from the run that holds fewest workers, then from the least served.
-- `request.run` asks for one run alone, and `request.chunks_only` for no other kind of unit.

local function best_run()
  local best, best_held
  for _, run in ipairs(request.run and { request.run } or call('ZRANGE', TURNS, 0, -1)) do
    if has_work_for_caller(run) and is_listed(run) and (not request.chunks_only or first_ready_chunk(run)) then
      local held = number_in(run_key(run), 'held')
      if not best or held < best_held then best, best_held = run, held end
      if held == 0 then break end
    end
  end
  return best
end

local earlier = claim_of(request.token) -- its reply was lost, and this is the retry
if earlier then hand_back(request.token, earlier, 0) end

local run = best_run()
if not run then return false end
local unit = request.chunks_only and first_ready_chunk(run) or call('ZRANGE', run_key(run, 'ready'), 0, 0)[1]
call('ZREM', run_key(run, 'ready'), unit)
call('ZADD', LEASES, now + request.lease, request.token)
call('HSET', CLAIMS, request.token, cjson.encode({
  run = run, unit = unit, worker = request.worker, since = now, charged_at = now, seconds = 0,
}))
call('HINCRBY', run_key(run), 'held', 1)
call('HSETNX', run_key(run), 'started_at', now)

local kind, position = kind_and_position(unit)
local job, ending, findings = '', false, {}
if kind ~= 'chunk' then
  job = call('HGET', puzzle_key(run, position), 'job')
  if kind == 'branch' then
    ending = ending_of(run, position)
    findings = call('SMEMBERS', puzzle_key(run, position, 'solutions'))
  else
    ending = call('HGET', puzzle_key(run, position), 'ending')
    findings = call('LRANGE', puzzle_key(run, position, 'outcomes'), 0, -1)
  end
end
local header = cjson.encode({
  run = run, unit = unit, settings = call('HGET', run_key(run), 'settings'), stop = stop_of(run),
  ending = ending, strikes = call('HGET', run_key(run, 'strikes'), unit), pace = chunk_pace(),
})
return { header, call('HGET', run_key(run, 'units'), unit), job, findings }
