in vec3 direction;
out vec4 colour;

void main() { colour = vec4(0.5 + 0.5 * direction, 1.0); }
