uniform sampler2D image;
uniform vec3 tint;
uniform vec3 light;
in vec3 litDirection;
in vec2 litTexcoord;
out vec4 colour;

void main() {
    vec3 normal = normalize(litDirection);
    float brightness = 0.2 + 0.07 * normal.y + 0.8 * max(dot(normal, light), 0.0);
    colour = vec4(pow(tint * texture(image, litTexcoord).rgb * brightness, vec3(1.0 / 2.2)), 1.0);
}
