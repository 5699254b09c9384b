#!lua flags=allow-oom
-- Free the results that are now safe on disk. `request.stored` is the number of rows in the folder.

local run = request.run
if not is_listed(run) then return end
for _, id in ipairs(request.ids) do call('XDEL', run_key(run, 'results'), id) end
call('HSET', run_key(run), 'collected', math.max(request.stored, number_in(run_key(run), 'collected')))
