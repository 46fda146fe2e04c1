/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * Prints the constants and struct offsets that shim.c needs for one build of dsda-doom. offsets.sh runs it.
 */
#include <stddef.h>
#include <stdio.h>

#define _GL_STRUCT_H /* leaves out the OpenGL renderer, whose headers may not be installed */
#include "doomstat.h"
#include "d_event.h"
#include "p_spec.h"
#include "p_tick.h"
#include "v_video.h"

#define VALUE(name) printf("#define %s %ld\n", #name, (long)(name))
#define SIZE(type) printf("#define SIZEOF_%s %zu\n", #type, sizeof(type##_t))
#define FIELD(type, field) printf("#define %s_%s %zu\n", #type, #field, offsetof(type##_t, field))

int main(void) {
  VALUE(BACKUPTICS); VALUE(th_all); VALUE(commercial);
  VALUE(GS_LEVEL); VALUE(GS_INTERMISSION); VALUE(ga_completed); VALUE(ga_victory);
  VALUE(MF_SPECIAL); VALUE(MF_SOLID); VALUE(MF_SHOOTABLE); VALUE(MF_MISSILE);
  VALUE(MF_DROPPED); VALUE(MF_CORPSE);
  VALUE(perpetualRaise); VALUE(up);
  VALUE(openDoor); VALUE(blazeOpen); VALUE(close30ThenOpen);
  VALUE(lowerToFloor); VALUE(lowerAndCrush); VALUE(raiseToHighest);

  SIZE(ticcmd); SIZE(thinker); SIZE(sector); SIZE(line);
  FIELD(ticcmd, forwardmove); FIELD(ticcmd, sidemove); FIELD(ticcmd, angleturn); FIELD(ticcmd, buttons);
  FIELD(thinker, next); FIELD(thinker, function);
  FIELD(mobj, x); FIELD(mobj, y); FIELD(mobj, z); FIELD(mobj, angle); FIELD(mobj, frame);
  FIELD(mobj, momx); FIELD(mobj, momy); FIELD(mobj, momz); FIELD(mobj, radius); FIELD(mobj, height);
  FIELD(mobj, info); FIELD(mobjinfo, doomednum); FIELD(mobj, flags); FIELD(mobj, tics); FIELD(mobj, archiveNum);
  FIELD(player, mo); FIELD(player, health); FIELD(player, armorpoints); FIELD(player, powers);
  FIELD(player, cards); FIELD(player, readyweapon); FIELD(player, pendingweapon); FIELD(player, weaponowned);
  FIELD(player, ammo); FIELD(player, maxammo); FIELD(player, killcount); FIELD(player, psprites);
  FIELD(pspdef, state); FIELD(state, action);
  FIELD(sector, floorheight); FIELD(sector, ceilingheight); FIELD(sector, special);
  FIELD(sector, floordata); FIELD(sector, ceilingdata);
  FIELD(line, special);
  FIELD(plat, low); FIELD(plat, high); FIELD(plat, status); FIELD(plat, type);
  FIELD(floormove, floordestheight);
  FIELD(vldoor, type); FIELD(vldoor, topheight); FIELD(vldoor, direction);
  FIELD(ceiling, type); FIELD(ceiling, direction); FIELD(ceiling, bottomheight); FIELD(ceiling, topheight);
  FIELD(screeninfo, data); FIELD(screeninfo, width); FIELD(screeninfo, height); FIELD(screeninfo, pitch);
  VALUE(MF2_DONTDRAW); FIELD(mobj, flags2); FIELD(player, fixedcolormap);
  return 0;
}
