-- The guard of examples/stealth/guard.bridle as a behaviour tree. Times are in ticks of 100 ms.
local tree = require("behaviour_tree")
local selector, sequence, when, run_for = tree.selector, tree.sequence, tree.when, tree.run_for
local SUCCESS = tree.SUCCESS
local bxor, rshift, min, max, floor = bit.bxor, bit.rshift, math.min, math.max, math.floor
local FIRE_RANGE, AIM_TICKS, SHOUT_RADIUS, GIVE_UP_TICKS, NEVER = 5, 7, 8, 200, -1e9

local function find_nearest(list)
  local nearest = list[1]
  for i = 2, #list do
    if list[i].distance < nearest.distance then nearest = list[i] end
  end
  return nearest
end

local function mix_bits(bits)
  bits = bxor(bits, rshift(bits, 30)) * 0xbf58476d1ce4e5b9ULL
  bits = bxor(bits, rshift(bits, 27)) * 0x94d049bb133111ebULL
  return bxor(bits, rshift(bits, 31))
end

-- Returns 0 to count - 1 from SplitMix64, as Bridle does.
local function draw_index(b, count)
  local bits = mix_bits(mix_bits(b.seed) + (b.tick + 1) * 0x9e3779b97f4a7c15ULL)
  return floor(tonumber(rshift(bits, 32)) * count / 2 ^ 32)
end

-- An action writes its command to the blackboard, and returns the status that the engine recorded for it.
local function issue_command(b, goal, action, first, second, third)
  b.goal, b.action, b.first, b.second, b.third = goal, action, first, second, third
  return b.facts.status
end

local function new_action(goal, action, argument)
  return function(b) return issue_command(b, goal, action, argument, 0, 0) end
end

local function new_target_action(goal, action, speed)
  return function(b) return issue_command(b, goal, action, b.target.x, b.target.y, speed) end
end

local function needs_cover(b)
  local facts = b.facts
  return b.alarmed and (facts.health < 40 or b.goal == "TAKE_COVER" and facts.health < 70) and facts.covers[1] ~= nil
end

local function take_cover(b)
  local cover = find_nearest(b.facts.covers)
  if cover.distance == 0 then return issue_command(b, "TAKE_COVER", "bandage", 0, 0, 0) end
  return issue_command(b, "TAKE_COVER", "move", cover.x, cover.y, 3.5)
end

local attack, reset_attack = tree.with_reset(function()
  return sequence(run_for(AIM_TICKS, new_target_action("ATTACK", "aim", 0)), new_target_action("ATTACK", "fire", 0))
end)

local search, reset_search = tree.with_reset(function()
  return sequence(
    tree.timeout(150, function(b) return issue_command(b, "SEARCH", "move", b.last_x, b.last_y, b.alarmed and 3 or 1.8) end),
    tree.repeat_times(2, sequence(run_for(20, new_action("SEARCH", "turn", 150)), run_for(10, new_action("SEARCH", "turn", -120)))))
end)

local patrol = sequence(
  function(b) return issue_command(b, "PATROL", "move", b.end_x, b.end_y, 1.3) end,
  run_for(20, new_action("PATROL", "turn", 90)),
  function(b) return issue_command(b, "PATROL", "move", b.start_x, b.start_y, 1.3) end)

local function call_help(b)
  b.shout_tick, b.shout_x, b.shout_y = b.tick, b.target.x, b.target.y
  return SUCCESS
end

local function is_alarmed(b) return b.alarmed end

local root = tree.parallel(
  selector(
    when(needs_cover, tree.force_success(take_cover)),
    when(function(b) return b.target end, selector(
      when(is_alarmed, selector(
        when(function(b) return b.target.distance <= FIRE_RANGE end, attack),
        tree.force_success(new_target_action("CHASE", "move", 3)))),
      new_target_action("WATCH", "face", 0))),
    when(function(b) return b.searching end, tree.force_success(search, function(b) b.searching = false end)),
    when(function(b) return b.tick - b.searching_tick < 15 end, new_action("GIVE_UP", "gesture", "shrug")),
    when(function(b) return b.tick - b.patrol_end_tick <= 20 end, tree.random_selector(draw_index, {
      {3, new_action("IDLE", "gesture", "yawn")},
      {1, new_action("IDLE", "gesture", "smoke")},
    })),
    tree.force_success(patrol, function(b, status)
      if status == SUCCESS then b.patrol_end_tick = b.tick end
    end)),
  when(function(b) return b.alarmed and b.target end, tree.cooldown(40, call_help)))

-- Updates the blackboard from the facts, as a service at the root of the tree does.
local function update_perception(b, facts)
  local target, noises = facts.enemies[1] and find_nearest(facts.enemies) or false, facts.noises
  local noise_audible, alarm_audible, suspicion = noises[1] ~= nil, false, b.suspicion
  if noise_audible then
    for i = 1, #noises do alarm_audible = alarm_audible or noises[i].is_alarm end
  end
  if target or noise_audible then
    local source = target or find_nearest(noises)
    b.last_x, b.last_y = source.x, source.y
  end
  if alarm_audible then
    suspicion = 100
  elseif target then
    suspicion = min(100, suspicion + (target.distance <= 3 and 20 or 6))
  else
    suspicion = max(0, suspicion - 1)
  end
  if b.target and not target then reset_attack(b) end
  b.target, b.suspicion, b.alarmed = target, suspicion, suspicion == 100 or b.alarmed and suspicion > 0
  if noise_audible or target and suspicion >= 30 then
    b.searching, b.evidence_tick = true, b.tick
    reset_search(b)
  elseif b.searching and b.tick - b.evidence_tick >= GIVE_UP_TICKS then
    b.searching = false
  end
  if b.searching then b.searching_tick = b.tick end
end

local guard = {}

-- Returns a blackboard. settings holds the seed and the patrol route.
function guard.new(settings)
  return {
    memory = tree.new_memory(), tick = -1, facts = false, seed = settings.seed,
    start_x = settings.start_x, start_y = settings.start_y, end_x = settings.end_x, end_y = settings.end_y,
    target = false, last_x = 0, last_y = 0, suspicion = 0, alarmed = false, searching = false,
    evidence_tick = NEVER, searching_tick = NEVER, patrol_end_tick = NEVER,
    goal = "", action = "", first = 0, second = 0, third = 0, shout_tick = NEVER, shout_x = 0, shout_y = 0,
  }
end

function guard.run_tick(b, facts)
  b.tick, b.facts = b.tick + 1, facts
  update_perception(b, facts)
  root(b)
end

local command_formats = {
  move = "move(x: %d, y: %d, speed: %.1f)", face = "face(x: %d, y: %d)", aim = "aim(x: %d, y: %d)", fire = "fire(x: %d, y: %d)",
  turn = "turn(rate: %d)", gesture = "gesture(kind: %s)", bandage = "bandage",
}

-- Returns the last tick's goals and commands, in policy syntax.
function guard.format_decision(b)
  local text = b.goal .. " " .. command_formats[b.action]:format(b.first, b.second, b.third) .. ";"
  if b.shout_tick ~= b.tick then return text end
  return text .. ("CALL_HELP shout(x: %d, y: %d, radius: %d);"):format(b.shout_x, b.shout_y, SHOUT_RADIUS)
end

return guard
