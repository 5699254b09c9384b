#!lua flags=no-writes
-- One consistent view of a run. With `request.longest`, also that many of its costliest open puzzles.

local run = request.run
if call('EXISTS', run_key(run)) == 0 then return false end
local longest = {}
if request.longest > 0 and is_readable(run) then
  local costliest = call('ZRANGE', run_key(run, 'hard'), 0, request.longest - 1, 'REV')
  for _, position in ipairs(costliest) do
    table.insert(longest, {
      position = tonumber(position), name = call('HGET', puzzle_key(run, position), 'name'),
      cpu_seconds = cpu_seconds_of(run, position),
      open_branches = call('SCARD', puzzle_key(run, position, 'open')),
    })
  end
end
return cjson.encode({
  now = now, fields = read_hash(run_key(run)), longest = longest, slots = slots(),
  hard = call('ZCARD', run_key(run, 'hard')), results = call('XLEN', run_key(run, 'results')),
  chunks = call('ZCOUNT', run_key(run, 'ready'), RANK.chunk, '(' .. RANK.branch),
})
