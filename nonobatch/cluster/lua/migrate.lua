-- Put in front of every script, after common.lua. migration.py has the rest of what older runs need.

-- Format 1 had no fan-out, charged a puzzle all its CPU time, and counted solutions as whole grids.
local function migrate_format_1(run)
  local fan_out = 16 -- the default, but no less than any puzzle has open, since none of those is deferred
  local charges = call('ZRANGE', run_key(run, 'hard'), 0, -1, 'WITHSCORES')
  for i = 1, #charges, 2 do
    local position = charges[i]
    fan_out = math.max(fan_out, call('SCARD', puzzle_key(run, position, 'open')))
    call('HSET', puzzle_key(run, position), 'cpu_seconds', charges[i + 1], 'processes', 0)
    -- A branch reports the grids that it was told of with its own, so the next commit counts them again.
    local grids = puzzle_key(run, position, 'solutions')
    if call('EXISTS', grids) == 1 then -- moved without RENAME, which the manual's ACL does not allow
      call('SUNIONSTORE', puzzle_key(run, position, 'known'), grids)
      call('UNLINK', grids)
    end
  end
  call('HSET', run_key(run), 'fan_out', fan_out)
end

-- Bring an older run to the caller's format, and return whether it was older. Older workers refuse it from
-- then on, and lose their claims on it, so nothing that they hold can be committed.
-- This is part of one script, so a kill leaves all of it or none. It adds only a few numbers, so it is
-- safe in a full Redis. Stored units and rows stay as they are: batch/encoding.py reads every format.
local function migrate(run)
  local format = number_in(run_key(run), 'format')
  if format >= caller_format or not is_listed(run) then return false end
  for token, claim in pairs(claims_on(run)) do
    claim.charged = claim.charged or claim.seconds
    hand_back(token, claim, 0)
  end
  if format == 1 then migrate_format_1(run) end
  call('HSETNX', run_key(run), 'first_format', format)
  call('HSET', run_key(run), 'format', caller_format) -- last, since an error does not undo a script's writes
  return true
end
