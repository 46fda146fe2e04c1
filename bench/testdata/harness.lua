-- What the policies' scripts share. Usage: luajit POLICY.lua TICKS.lua
local harness = {}
local band, bor, lshift = bit.band, bit.bor, bit.lshift

-- Checks each admissible set against Bridle's, then prints the median nanoseconds per tick.
function harness.measure(state, run_tick)
  local ticks = {}
  for line in io.lines(arg[1]) do ticks[#ticks + 1] = assert(loadstring("return " .. line))() end
  for index, facts in ipairs(ticks) do
    run_tick(state, facts)
    assert(state.admissible == facts.expected, "admissible set differs on tick " .. index - 1)
  end
  local times = {}
  for round = 1, 41 do
    local start = os.clock()
    for index = 1, #ticks do run_tick(state, ticks[index]) end
    times[round] = (os.clock() - start) * 1e9 / #ticks
  end
  table.sort(times)
  print(string.format("%.1f", times[21]))
end

-- Returns a state with no choices, for goal_count goals.
function harness.new_state(goal_count)
  local state = {goal = -1, object = 0, admissible = 0, scores = {}, objects = {}}
  for i = 1, goal_count do state.scores[i], state.objects[i] = 0, 0 end
  return state
end

-- Admits a goal, and keeps its object with the lowest score.
function harness.add_choice(r, goal, score, object)
  local mask = lshift(1, goal)
  if band(r.admissible, mask) == 0 or score < r.scores[goal + 1] then
    r.admissible = bor(r.admissible, mask)
    r.scores[goal + 1], r.objects[goal + 1] = score, object
  end
end

-- Picks the first admissible goal up to last_main_goal.
function harness.choose(r, last_main_goal)
  r.goal = -1
  for goal = 0, last_main_goal do
    if band(r.admissible, lshift(1, goal)) ~= 0 then r.goal, r.object = goal, r.objects[goal + 1]; break end
  end
end

return harness
