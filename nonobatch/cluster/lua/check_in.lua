#!lua flags=allow-oom
-- Record a working unit's CPU time, and tell it whether to stop, to share its work, or to make way.

local SHORTEST_STAY = 1 -- seconds before a branch makes way: each time costs it a split and what it has learnt

local claim = held_claim()
if not claim then return cjson.encode({ stop = true }) end
local run = claim.run
local kind, position = kind_and_position(claim.unit)
local seconds = charge(claim, request.cpu_seconds)
call('HSET', CLAIMS, request.token, cjson.encode(claim))
if kind ~= 'branch' then return cjson.encode({ stop = stop_of(run) and true }) end

local function has_easier_work()
  return #call('ZRANGE', run_key(run, 'ready'), '-inf', '(' .. RANK.branch, 'BYSCORE', 'LIMIT', 0, 1) > 0
end

local function is_starving_another_run()
  local held, served = number_in(run_key(run), 'held'), tonumber(call('ZSCORE', TURNS, run))
  local turns = call('ZRANGE', TURNS, 0, -1, 'WITHSCORES')
  for i = 1, #turns, 2 do
    local other = turns[i]
    if other ~= run and has_work_for_caller(other) then
      local others_held = number_in(run_key(other), 'held')
      if others_held + 1 < held or (others_held == 0 and turns[i + 1] + TURN <= served) then return true end
    end
  end
  return false
end

local make_way = now - claim.since >= SHORTEST_STAY and slots() <= call('ZCARD', LEASES)
  and (has_easier_work() or is_starving_another_run())
return cjson.encode({
  stop = ending_of(run, position) and true,
  idle = slots() > call('SCARD', BACKLOG),
  make_way = make_way,
  seconds = seconds,
  pace = pace(BRANCH_PACE),
})
