#!lua flags=allow-oom
-- Close a branch and record its outcome. On a split, open both children; the caller may keep the first.
-- Returns 1 if the commit was accepted and, after a split, the first child is now the caller's.

local MOST_KNOWN = 8 -- solutions that a new branch is told of, so that it does not find them again

local _, position = kind_and_position(request.unit)
local children = request.children
local kept = children and request.keep and 'branch:' .. position .. ':' .. children[1].digest
if kept and (claim_of(request.token) or {}).unit == kept then return 1 end -- the retry of a lost reply

local claim = held_claim()
if not claim then return 0 end
local run = claim.run
-- The branch was told to stop, but Redis has since lost the reason. So it must be worked after all.
if request.cut_short and not ending_of(run, position) then
  hand_back(request.token, claim, 0)
  return 0
end
charge(claim, math.max(0, request.cpu_seconds - claim.seconds))
if request.outcome then call('RPUSH', puzzle_key(run, position, 'outcomes'), request.outcome) end
for first = 1, #request.solutions, 1000 do -- their hashes
  local last = math.min(first + 999, #request.solutions)
  call('SADD', puzzle_key(run, position, 'solutions'), unpack(request.solutions, first, last))
end
if #request.known > 0 and call('SCARD', puzzle_key(run, position, 'known')) < MOST_KNOWN then
  call('SADD', puzzle_key(run, position, 'known'), unpack(request.known))
end
if request.ending and not ending_of(run, position) then
  call('HSET', puzzle_key(run, position), 'ending', request.ending)
end
close_unit(run, claim.unit)
for _, child in ipairs(children or {}) do open_branch(run, position, child.digest, child.path) end

if kept and not ending_of(run, position) then
  call('ZREM', run_key(run, 'ready'), kept)
  claim.unit, claim.seconds, claim.charged = kept, 0, 0
  call('HSET', CLAIMS, request.token, cjson.encode(claim))
  wake_workers(0)
  return 1
end
drop_claim(request.token, claim)
settle(run, position)
wake_workers(1)
return children and 0 or 1
