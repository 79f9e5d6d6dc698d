in vec3 shadedDirection;
#if MOTION
in vec2 shadedMotion;
#else
const vec2 shadedMotion = vec2(0.0);  // Another crowd of the frame may have motion.
#endif
layout(location = 0) out vec4 colour;
layout(location = 1) out vec2 motion;

void main() {
    colour = vec4(0.5 + 0.5 * shadedDirection, 1.0);
    motion = shadedMotion;
}
