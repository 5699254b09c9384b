-- Put in front of every script. The keys are listed in ledger.py.
-- ARGV: the key prefix, the caller's format version, a JSON request, then any binary payloads.

local prefix, caller_format, request = ARGV[1], tonumber(ARGV[2]), cjson.decode(ARGV[3])
local call = redis.call
local clock = call('TIME')
local now = clock[1] + clock[2] / 1e6

local RUNS, TURNS, BACKLOG = prefix .. 'runs', prefix .. 'turns', prefix .. 'backlog'
local LEASES, CLAIMS, TICKETS = prefix .. 'leases', prefix .. 'claims', prefix .. 'tickets'
local WORKERS, SLOTS, REAPER = prefix .. 'workers', prefix .. 'slots', prefix .. 'reaper'

local TURN = 10 -- seconds of work by which one run may get ahead of another that has no worker
local LARGE_CLUSTER = 64 -- processes
-- Seconds between a process's calls, when Redis must be spared. A branch may pass its timeout by that much.
local BRANCH_PACE, CHUNK_PACE, REVIEW_PACE = 2, 5, 1
local DEEP_BACKLOG_PACE = 1.5 -- of a chunk, in a cluster of any size; see `chunk_pace`
-- A ready unit's score starts here, so that a run's units are claimed kind by kind.
local RANK = { conclusion = 0, chunk = 1e12, branch = 2e12, review = 3e12 }
local SET_ASIDE = ' set aside' -- after a unit's id, the field in `strikes` for how far it had got

local payloads_taken = 3
local function next_payload()
  payloads_taken = payloads_taken + 1
  return ARGV[payloads_taken]
end

local function run_key(run, part)
  return prefix .. 'run:' .. run .. (part and ':' .. part or '')
end

local function puzzle_key(run, position, part)
  return run_key(run, 'puzzle:' .. position .. (part and ':' .. part or ''))
end

-- A unit's id is `kind:position`, and for a branch also a digest of its decisions.
local function kind_and_position(unit)
  return string.match(unit, '^(%a+):(%d+)')
end

local function read_hash(key)
  local flat, hash = call('HGETALL', key), {}
  for i = 1, #flat, 2 do hash[flat[i]] = flat[i + 1] end
  return hash
end

local function number_in(key, field)
  return tonumber(call('HGET', key, field)) or 0
end

local function is_readable(run)
  return number_in(run_key(run), 'format') <= caller_format
end

-- The run's engine, if it is one of those that the caller has not got installed.
local function lacked_engine(run)
  for _, engine in ipairs(request.lacks or {}) do
    if cjson.decode(call('HGET', run_key(run), 'settings')).engine == engine then return engine end
  end
end

local function has_work_for_caller(run)
  return call('EXISTS', run_key(run, 'ready')) == 1 and is_readable(run) and not lacked_engine(run)
end

-- Whether the run exists and is not being purged.
local function is_listed(run)
  local fields = call('HMGET', run_key(run), 'format', 'purging')
  return fields[1] and not fields[2]
end

-- Why the run must end early, or false. This is where a deadline takes effect.
local function stop_of(run)
  local stop, deadline, finished = unpack(call('HMGET', run_key(run), 'stop', 'deadline', 'finished_at'))
  if not stop and not finished and deadline and now >= tonumber(deadline) then
    stop = 'timeout'
    call('HSET', run_key(run), 'stop', stop, 'stopped_at', deadline)
  end
  return stop
end

local function note_if_finished(run)
  local sealed, submitted, done = unpack(call('HMGET', run_key(run), 'sealed', 'submitted', 'done'))
  if sealed and tonumber(done) >= tonumber(submitted) then call('HSETNX', run_key(run), 'finished_at', now) end
end

-- Units ------------------------------------------------------------------------------------------

-- Chunks go in input order; branches go to the puzzle that has had least time.
local function make_ready(run, unit)
  local kind, position = kind_and_position(unit)
  local order = kind == 'branch' and 1000 * (call('ZSCORE', run_key(run, 'hard'), position) or 0) or position
  call('ZADD', run_key(run, 'ready'), RANK[kind] + order, unit)
end

local function has_ready_before(run, kind)
  return #call('ZRANGE', run_key(run, 'ready'), '-inf', '(' .. RANK[kind], 'BYSCORE', 'LIMIT', 0, 1) > 0
end

-- A free process goes to the run for which this is least: the one that holds fewest processes. A run that
-- has only reviews to offer waits for every other run's verdicts, but keeps one process so that it ends.
local function turn_order(held, wants_verdicts)
  return wants_verdicts and held or held == 0 and 0.5 or 1e9 + held
end

local function turn_order_of(run)
  return turn_order(number_in(run_key(run), 'held'), has_ready_before(run, 'review'))
end

local function open_unit(run, unit, payload)
  call('HSET', run_key(run, 'units'), unit, payload)
  call('SADD', BACKLOG, run .. ' ' .. unit)
  make_ready(run, unit)
  if not call('ZSCORE', TURNS, run) then
    local least_served = call('ZRANGE', TURNS, 0, 0, 'WITHSCORES')[2] or 0
    call('ZADD', TURNS, least_served - TURN, run)
  end
end

local function close_unit(run, unit)
  call('HDEL', run_key(run, 'units'), unit)
  call('HDEL', run_key(run, 'strikes'), unit, unit .. SET_ASIDE)
  call('SREM', BACKLOG, run .. ' ' .. unit)
  local kind, position = kind_and_position(unit)
  if kind == 'branch' then call('SREM', puzzle_key(run, position, 'open'), unit) end
  if kind == 'review' then call('HINCRBY', run_key(run), 'reviewing', -1) end
end

-- By how many the puzzle's branches that are ready or held fall short of the fan-out.
local function room_for_branches(run, position)
  local deferred = call('LLEN', puzzle_key(run, position, 'deferred'))
  return number_in(run_key(run), 'fan_out') - call('SCARD', puzzle_key(run, position, 'open')) + deferred
end

-- A branch beyond the fan-out is deferred: it is neither ready nor in the backlog until another one closes.
local function open_branch(run, position, digest, path)
  local unit = 'branch:' .. position .. ':' .. digest
  if room_for_branches(run, position) > 0 then
    open_unit(run, unit, path)
  else
    call('HSET', run_key(run, 'units'), unit, path)
    call('RPUSH', puzzle_key(run, position, 'deferred'), unit)
  end
  call('SADD', puzzle_key(run, position, 'open'), unit)
end

-- Hard puzzles -----------------------------------------------------------------------------------

-- Why the puzzle needs no more search, or false. Once given, the answer stands.
local function ending_of(run, position)
  local ending = call('HGET', puzzle_key(run, position), 'ending')
  if ending then return ending end
  local timeout, max_solutions = unpack(call('HMGET', run_key(run), 'timeout', 'max_solutions'))
  if call('SCARD', puzzle_key(run, position, 'solutions')) >= tonumber(max_solutions) then
    ending = 'enough'
  elseif tonumber(call('ZSCORE', run_key(run, 'hard'), position)) >= tonumber(timeout) then
    ending = 'timeout'
  else
    ending = stop_of(run)
  end
  if ending then call('HSET', puzzle_key(run, position), 'ending', ending) end
  return ending
end

-- Drop the branches that are no longer needed, or make a deferred one ready, and open the conclusion after the
-- last. A branch that is being worked stays open until it reports, so that its solutions and effort are kept.
local function settle(run, position)
  local open, deferred = puzzle_key(run, position, 'open'), puzzle_key(run, position, 'deferred')
  if ending_of(run, position) then
    for _, unit in ipairs(call('LRANGE', deferred, 0, -1)) do close_unit(run, unit) end
    call('UNLINK', deferred)
    for _, unit in ipairs(call('SMEMBERS', open)) do
      if call('ZREM', run_key(run, 'ready'), unit) == 1 then close_unit(run, unit) end
    end
  elseif call('EXISTS', deferred) == 1 and room_for_branches(run, position) > 0 then
    local unit = call('LPOP', deferred)
    open_unit(run, unit, call('HGET', run_key(run, 'units'), unit))
  end
  if call('SCARD', open) == 0 then open_unit(run, 'conclusion:' .. position, '') end
end

local function forget_puzzle(run, position)
  call('ZREM', run_key(run, 'hard'), position)
  call('UNLINK', puzzle_key(run, position), puzzle_key(run, position, 'open'),
    puzzle_key(run, position, 'solutions'), puzzle_key(run, position, 'known'),
    puzzle_key(run, position, 'outcomes'), puzzle_key(run, position, 'deferred'),
    puzzle_key(run, position, 'lemmas'))
end

-- Claims -----------------------------------------------------------------------------------------

local function claim_of(token)
  local claim = call('HGET', CLAIMS, token)
  return claim and cjson.decode(claim)
end

-- Count a process in or out of those that share a puzzle.
local function count_process(run, unit, change)
  local kind, position = kind_and_position(unit)
  local key = puzzle_key(run, position)
  if kind == 'branch' and call('EXISTS', key) == 1 then call('HINCRBY', key, 'processes', change) end
end

local function processes_on(run, position)
  return math.max(1, number_in(puzzle_key(run, position), 'processes'))
end

-- A hard puzzle's CPU time over all its processes. Until that is recorded, it equals the puzzle's charge.
local function cpu_seconds_of(run, position)
  local total = call('HGET', puzzle_key(run, position), 'cpu_seconds')
  return tonumber(total or call('ZSCORE', run_key(run, 'hard'), position))
end

-- Charge the run for the time since it was last charged, and the puzzle for these CPU seconds: `amount`, or
-- else their share as in batch/sharing.py. Returns all that the puzzle has been charged.
local function charge(claim, cpu_seconds, amount)
  call('ZADD', TURNS, 'XX', 'INCR', math.max(0, now - claim.charged_at), claim.run)
  claim.charged_at = now
  local kind, position = kind_and_position(claim.unit)
  claim.seconds = claim.seconds + cpu_seconds
  if kind ~= 'branch' then return 0 end
  amount = amount or cpu_seconds / processes_on(claim.run, position)
  claim.charged = claim.charged + amount
  call('HINCRBYFLOAT', puzzle_key(claim.run, position), 'cpu_seconds', cpu_seconds)
  return tonumber(call('ZINCRBY', run_key(claim.run, 'hard'), amount, position))
end

local function drop_claim(token, claim)
  call('HDEL', CLAIMS, token)
  call('ZREM', LEASES, token)
  call('HINCRBY', run_key(claim.run), 'held', -1)
  count_process(claim.run, claim.unit, -1)
end

-- Put a claimed unit back. The puzzle is refunded the time whose work was lost.
local function hand_back(token, claim, strikes, cause)
  local run, unit = claim.run, claim.unit
  charge(claim, -claim.seconds, -claim.charged)
  drop_claim(token, claim)
  if strikes > 0 then
    local earlier = tonumber(string.match(call('HGET', run_key(run, 'strikes'), unit) or '0', '^%d+'))
    call('HSET', run_key(run, 'strikes'), unit, (earlier + strikes) .. ' ' .. cause)
  end
  make_ready(run, unit)
  local kind, position = kind_and_position(unit)
  if kind == 'branch' then settle(run, position) end
end

-- The claim, if the token still holds the unit that the caller is working on. The two differ when
-- Redis has forgotten a split: the unit on record then goes back, as nobody is working on it.
local function held_claim()
  local claim = claim_of(request.token)
  if claim and claim.unit ~= request.unit then
    hand_back(request.token, claim, 0)
    return false
  end
  return claim
end

local function claims_on(run)
  local claims = {}
  for token, text in pairs(read_hash(CLAIMS)) do
    local claim = cjson.decode(text)
    if claim.run == run then claims[token] = claim end
  end
  return claims
end

-- Tickets ----------------------------------------------------------------------------------------

local function slots()
  return tonumber(call('GET', SLOTS)) or 0
end

-- Seconds that a process should work between calls. Only a large, fully busy cluster needs to spare Redis.
local function pace(seconds)
  local processes = slots()
  return processes >= LARGE_CLUSTER and call('SCARD', BACKLOG) >= processes and seconds or 0
end

-- Cutting a chunk short costs sending its rest twice, and helps nobody while plenty of others wait.
local function chunk_pace()
  local is_deep = slots() > 0 and call('SCARD', BACKLOG) > 2 * slots()
  return math.max(pace(CHUNK_PACE), is_deep and DEEP_BACKLOG_PACE or 0)
end

-- A Celery message (protocol 2). It is pushed from here because a full Redis refuses a client's push.
local function ticket(number)
  local id = redis.sha1hex(ARGV[3] .. clock[1] .. clock[2] .. number)
  return '{"body":"[[],{},{}]","content-type":"application/json","content-encoding":"utf-8",'
    .. '"headers":{"lang":"py","task":"nonobatch.work","id":"' .. id .. '"},'
    .. '"properties":{"delivery_tag":"' .. id .. '","delivery_info":{"exchange":"","routing_key":"tickets"}}}'
end

-- Queue a ticket for each idle process that has a ready unit to take. `awake` of them need none.
local function wake_workers(awake)
  local busy = call('ZCOUNT', LEASES, now, '+inf') -- an expired lease may be one that nobody here can reap
  local wanted = math.min(call('SCARD', BACKLOG), slots()) - busy - awake
  if wanted <= 0 then return end
  for number = 1, math.min(wanted - call('LLEN', TICKETS), 256) do call('LPUSH', TICKETS, ticket(number)) end
end

