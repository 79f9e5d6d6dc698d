"""Each node's morph targets. The primitives of its mesh share their weights."""

from skin_rigs.formats import limits
from skin_rigs.formats.gltf.schema import Document, Mesh, name_of, pick
from skin_rigs.formats.model import Model, Target


class Targets:
    def __init__(self, document: Document, model: Model) -> None:
        self._document, self._targets = document, model.targets
        self._of_nodes: dict[int, range] = {}

    def of(self, index: int, without_mesh: int = 0) -> range:
        """Their places in the model. A file of clips may weigh targets of a node that has no mesh there."""
        if index not in self._of_nodes:
            node = self._document.nodes[index]
            mesh = Mesh([]) if node.mesh is None else pick(self._document.meshes, node.mesh, "mesh")
            count = max((len(primitive.targets) for primitive in mesh.primitives), default=without_mesh)
            first = len(self._targets)
            limits.check("morph targets", first + count, limits.MORPH_TARGETS)
            weights = dict(enumerate((mesh.weights if node.weights is None else node.weights)[:count]))
            names = mesh.extras.get("targetNames") if isinstance(mesh.extras, dict) else None
            for number in range(count):
                name = str(names[number]) if isinstance(names, list) and number < len(names) else ""
                self._targets.append(Target(name_of(node), number, name, weights.get(number, 0.0)))
            self._of_nodes[index] = range(first, first + count)
        return self._of_nodes[index]
