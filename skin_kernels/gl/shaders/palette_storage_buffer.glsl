layout(std430, binding = 0) readonly buffer Palettes { vec4 palette[]; };
#if MOTION
layout(std430, binding = 1) readonly buffer LastPalettes { vec4 lastPalette[]; };
#endif
