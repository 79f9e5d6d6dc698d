uniform sampler2D image;
uniform vec3 tint;
uniform vec3 light;
in vec3 direction;
in vec2 texcoord;
out vec4 colour;

void main() {
    vec3 normal = normalize(direction);
    float brightness = 0.2 + 0.07 * normal.y + 0.8 * max(dot(normal, light), 0.0);
    colour = vec4(pow(tint * texture(image, texcoord).rgb * brightness, vec3(1.0 / 2.2)), 1.0);
}
