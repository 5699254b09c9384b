#!lua flags=no-writes
-- Whether any run has a ready chunk that the caller could take.

for _, run in ipairs(call('ZRANGE', TURNS, 0, -1)) do
  if has_work_for_caller(run) and is_listed(run) and first_ready_chunk(run) then return 1 end
end
return 0
