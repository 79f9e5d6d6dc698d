layout(std140) uniform Palettes { vec4 palette[BLOCK_ROWS]; };
#if MOTION
layout(std140) uniform LastPalettes { vec4 lastPalette[BLOCK_ROWS]; };
#endif
