/* wolf4sdl-wl1 of Debian 12's wolf4sdl 1.7+svn262+dfsg1-5, for amd64.
 * The program is stripped. These are offsets from its load address, read from its disassembly. */
#define DATA_DIRECTORY "/usr/share/games/wolf3d/"
enum {
  /* code */
  after_CalcTics_clock = 0x1b078, /* where CalcTics' last call of SDL_GetTicks returns to */
  CheckLine = 0x2add0,

  /* variables */
  Keyboard = 0x250680, autostrafe = 0x2507d3, screenBuffer = 0x252990, lasttimecount = 0x257984,
  statobjlist = 0x2535c0, laststatobj = 0x255050, doorobjlist = 0x255060, doornum = 0x2552e8,
  doorposition = 0x255300, pwallstate = 0x255906, gamestate = 0x2598a0, playstate = 0x259ce4,
  player = 0x25cee0, tilemap = 0x25cf20, actorat = 0x25ef20,

  /* fields of its packed structs */
  game_difficulty = 0, game_mapon = 2, game_health = 18, game_ammo = 20, game_keys = 22, game_bestweapon = 24,
  game_weapon = 28, game_weaponframe = 42, game_killcount = 50, game_killtotal = 56, game_TimeCount = 58, SIZEOF_game = 71,
  obj_obclass = 6, obj_state = 10, obj_flags = 18, obj_x = 30, obj_y = 34, obj_angle = 55, obj_next = 69,
  state_rotate = 0, state_think = 5,
  stat_tilex = 0, stat_tiley = 1, stat_shapenum = 2, stat_flags = 12, stat_itemnumber = 16, SIZEOF_stat = 17,
  door_tilex = 0, door_tiley = 1, door_action = 4, SIZEOF_door = 10,
};
