uniform samplerBuffer texcoords;  // Not an attribute, since all of a stored crowd shares one copy.
out vec3 litDirection;
out vec2 litTexcoord;

void main() {
    vec3 position, normal;
    vec4 tangent;
    fetchVertex(position, normal, tangent);
    litDirection = unit(normal);
    litTexcoord = texelFetch(texcoords, vertexIndex()).xy;
    gl_Position = project(position);
}
