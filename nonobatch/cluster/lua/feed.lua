#!lua
-- Add one chunk, if it follows straight on from what the run holds. Returns how many puzzles that now is.
-- Payloads: the chunk, then each puzzle's eight-byte fingerprint.

local run, key = request.run, run_key(request.run)
if not is_listed(run) then return false end
migrate(run)
if number_in(key, 'submitted') == request.after then
  open_unit(run, 'chunk:' .. request.position, next_payload())
  local length = call('SETRANGE', run_key(run, 'ids'), request.position * 8, next_payload())
  call('HSET', key, 'submitted', request.after + request.count, 'next_position', length / 8, 'fed_at', now)
  call('HDEL', key, 'sealed', 'finished_at') -- the input has grown since the run was last attached
  wake_workers(0)
end
return number_in(key, 'submitted')
